"""The compiled inner loops. Start reading at `learning.py`, which holds the learning rule."""
