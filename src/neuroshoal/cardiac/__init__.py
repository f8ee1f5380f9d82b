"""Myocardial textures from cardiac MR."""
