#!/usr/bin/env python3
"""Packs PTX into a compressed fatbin and extracts it again, from memory to memory.

Usage: fatbin.py [GPU]
"""
import sys
from contextlib import contextmanager
from ctypes import (CDLL, POINTER, Structure, byref, c_char, c_char_p, c_int, c_size_t, c_void_p,
                    sizeof, string_at)

FORMAT_FATBIN, CODEC_ZSTD = 3, 1


class Error(Structure):
    _fields_ = [("status", c_int), ("message", c_char * 1024)]


class Bytes(Structure):
    _fields_ = [("data", c_char_p), ("size", c_size_t)]


class Output(Structure):
    _fields_ = [("path", c_char_p), ("data", c_void_p), ("size", c_size_t)]


class Images(Structure):
    _fields_ = [("items", c_void_p), ("count", c_size_t)]


# Options begin with their size, so a binding may stop at the last field that it needs.
class PackOptions(Structure):
    _fields_ = [("size", c_size_t), ("format", c_int), ("codec", c_int)]


class Selector(Structure):
    _fields_ = [("size", c_size_t), ("arch", c_char_p), ("gpu", c_char_p)]


lib = CDLL("liboffkit.so.0")
lib.offkit_open_memory.argtypes = [Bytes, c_void_p, POINTER(c_void_p), POINTER(Error)]
lib.offkit_close.argtypes = lib.offkit_free.argtypes = lib.offkit_file_images.argtypes = [c_void_p]
lib.offkit_close.restype = lib.offkit_free.restype = None
lib.offkit_file_images.restype = Images
lib.offkit_pack.argtypes = [Images, POINTER(PackOptions), POINTER(Output), POINTER(Error)]
lib.offkit_extract.argtypes = [Images, POINTER(Selector), POINTER(Output), POINTER(Error)]


class OffkitError(Exception):
    pass


def call(function, *arguments):
    error = Error()
    if function(*arguments, byref(error)):
        raise OffkitError(error.message.decode())


@contextmanager
def images_of(data):
    """The file borrows `data`, which this frame keeps alive."""
    file = c_void_p()
    call(lib.offkit_open_memory, Bytes(data, len(data)), None, byref(file))
    try:
        yield lib.offkit_file_images(file)
    finally:
        lib.offkit_close(file)


def transform(function, data, options):
    """offkit_pack, offkit_extract and offkit_wrap all have this shape."""
    output = Output()  # With no path, the result stays in memory.
    options.size = sizeof(options)
    with images_of(data) as images:
        call(function, images, byref(options), byref(output))
    try:
        return string_at(output.data, output.size)
    finally:
        lib.offkit_free(output.data)


def pack(image):
    return transform(lib.offkit_pack, image, PackOptions(format=FORMAT_FATBIN, codec=CODEC_ZSTD))


def extract(container, gpu):
    return transform(lib.offkit_extract, container, Selector(gpu=gpu.encode()))


def main(gpu="sm_90"):
    ptx = b".version 7.0\n.target sm_80\n.address_size 64\n"
    ptx += b"".join(b".visible .entry kernel%d()\n{\nret;\n}\n" % i for i in range(100))
    fatbin = pack(ptx)
    print(f"packed {len(ptx)} bytes of PTX into a fatbin of {len(fatbin)}")
    print(f"{gpu} loads", "the same PTX" if extract(fatbin, gpu) == ptx else "something else")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except OffkitError as error:
        sys.exit(f"fatbin.py: {error}")
