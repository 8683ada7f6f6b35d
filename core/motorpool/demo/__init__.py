"""A server folder with something going on in it."""

from motorpool.demo.writing import write_demo

__all__ = ["write_demo"]
