"""Nsight Compute: Xavier, Orin and Thor, from JetPack 5 on."""
