"""Compiles .proto files with protoc, into classes of Python's own Protobuf library."""

import tempfile
from pathlib import Path

import grpc_tools
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from grpc_tools import protoc


def descriptors(texts):
    """Of the last of the files, by name, after those of all that it imports."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in texts.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text)
        out = Path(folder, "descriptors")
        includes = [f"-I{folder}", f"-I{Path(grpc_tools.__file__).parent / '_proto'}"]
        assert protoc.main(["protoc", *includes, "--include_imports", f"-o{out}", list(texts)[-1]]) == 0
        return descriptor_pb2.FileDescriptorSet.FromString(out.read_bytes()).file


def message_class(texts, name):
    pool = descriptor_pool.DescriptorPool()
    for file in descriptors(texts):
        pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(name))
