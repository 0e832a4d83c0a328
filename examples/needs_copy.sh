#!/bin/sh
# A test for ein-reduce, which keeps a program if the status is not 0.
! my-opt "$1" --ein-optimize | grep -q ein.contiguous
