"""The simulation as a WebAssembly module, with which the web page predicts its own vehicle."""
