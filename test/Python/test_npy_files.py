""".npy files as people save them, and as accidents leave them."""

import io
import os
import pickle
import struct

import numpy as np
import pytest
from program_text import ELEMENTS

MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3)


def identity(type_):
    return f"func.func @main(%x: {type_}) -> {type_} {{ return %x : {type_} }}"


def saved(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def with_header(text, data=b""):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text.encode() + data


def with_shape(shape, data=b""):
    return with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}", data)


def pass_through(tools, contents, type_="tensor<?x?xf32>"):
    (tools.folder / "case.mlir").write_text(identity(type_))
    (tools.folder / "in.npy").write_bytes(contents)
    return tools.call("einc", "run", "case.mlir", "in.npy", "-o", "out.npy")


def assert_reads_as(tools, contents, expected, type_="tensor<?x?xf32>"):
    done = pass_through(tools, contents, type_)
    assert done.returncode == 0, done.stderr
    np.testing.assert_array_equal(np.load(tools.folder / "out.npy"), expected, strict=True)


@pytest.mark.parametrize("name", ELEMENTS)
def test_big_endian_in_fortran_order(tools, name):
    array = (np.arange(24).reshape(2, 3, 4) % 7 * (1 + 2j if "complex" in name else 1)).astype(name)
    stored = np.asfortranarray(array.astype(array.dtype.newbyteorder(">")))
    assert_reads_as(tools, saved(stored), array, f"tensor<2x?x4x{ELEMENTS[name]}>")


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_format_versions(tools, version):
    assert_reads_as(tools, saved(MATRIX, version), MATRIX)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (1,) * 64])
def test_unusual_shapes(tools, shape):
    array = np.full(shape, 2.5, np.float32)
    assert_reads_as(tools, saved(array), array, "tensor<*xf32>")


def test_unsigned_integers_keep_their_bits(tools):
    stored = np.array([1, 255], np.uint8)
    assert_reads_as(tools, saved(stored), stored.view(np.int8), "tensor<2xi8>")


def test_bfloat16_is_two_raw_bytes(tools):
    stored = np.array([0x3F80, 0xC000], np.uint16).view("V2")
    assert_reads_as(tools, saved(stored), stored, "tensor<2xbf16>")


def test_header_of_another_writer(tools):
    header = '{"shape":(2L,\t3L),\n"fortran_order":False,"descr":"<f4"}'
    assert_reads_as(tools, with_header(header, MATRIX.tobytes()), MATRIX)


def test_input_from_a_pipe(tools):
    (tools.folder / "case.mlir").write_text(identity("tensor<2x3xf32>"))
    reader, writer = os.pipe()
    os.write(writer, saved(MATRIX)[:-4])
    os.close(writer)
    done = tools.call("einc", "run", "case.mlir", "/dev/stdin", stdin=reader)
    os.close(reader)
    assert done.returncode == 1
    assert "expected 24 bytes of data, but the file ends after 20" in done.stderr


REFUSED = {
    "empty": (b"", "an empty one"),
    "text": (b"1,2,3\n4,5,6\n", "expected a .npy file"),
    "npz": (b"PK\3\4" + bytes(30), "such as .npz"),
    "pickle": (pickle.dumps(MATRIX), "a pickle"),
    "objects": (saved(np.array([[None]])), "pickled Python objects"),
    "records": (saved(np.zeros((1, 1), "f4,i4")), "structured"),
    "strings": (saved(np.array([["a"]])), "'<U1'"),
    "version": (b"\x93NUMPY\4\0" + saved(MATRIX)[8:], "but it is 4"),
    "short header": (saved(MATRIX)[:40], "bytes of header, but the file ends after 30"),
    "huge header": (b"\x93NUMPY\2\0\xff\xff\xff\xff", "it claims 4294967295"),
    "damaged header": (with_header("{'descr': '<f4'}"), "damaged"),
    "short data": (
        saved(MATRIX)[:-1],
        "24 bytes of data for a tensor<2x3xf32>, but the file has 23",
    ),
    "extra data": (saved(MATRIX) + b"\0", "but the file has 25"),
    "lying shape": (with_shape((2**30, 2**30)), "but the file has 0"),
    "overflow": (with_shape((2**62, 4)), "limit of int64"),
    "negative": (with_shape((-1, 3)), "the shape is (-1, 3)"),
    "rank limit": (with_shape((1,) * 65, bytes(4)), "rank 65 is over the limit"),
    "element": (saved(MATRIX.astype(float)), "must be a tensor<?x?xf32>, but is a tensor<2x3xf64>"),
    "rank": (saved(MATRIX[0]), "must be a tensor<?x?xf32>, but is a tensor<3xf32>"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refusal_names_the_file_and_the_cause(tools, case):
    contents, cause = REFUSED[case]
    done = pass_through(tools, contents)
    assert done.returncode == 1
    assert done.stderr.startswith("in.npy: error: ")
    assert cause in done.stderr
    assert not (tools.folder / "out.npy").exists()
