"""What an event does to its gene's transcripts and proteins.

Stretches are 0-based and half-open. On the minus strand they are mirrored, so that positions
always rise from 5' to 3'.
"""
