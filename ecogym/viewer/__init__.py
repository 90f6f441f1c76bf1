"""The live 3D viewer."""
