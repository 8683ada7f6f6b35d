"""Reads the triangles of a glTF 2.0 file.

trimesh ignores sparse and normalised accessors and fans, and multiplies matrices through BLAS,
whose rounding depends on the processor. pygltflib and gltflib stop at the JSON.
"""
