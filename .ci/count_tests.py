"""Prints how many tests of a JUnit report passed, and how many failed."""

import sys
from xml.etree import ElementTree


def main() -> None:
    cases = ElementTree.parse(sys.argv[1]).iter("testcase")
    outcomes = [{child.tag for child in case} for case in cases]
    passed = sum(not tags & {"failure", "error", "skipped"} for tags in outcomes)
    failed = sum(bool(tags & {"failure", "error"}) for tags in outcomes)
    print(passed, failed)


if __name__ == "__main__":
    main()
