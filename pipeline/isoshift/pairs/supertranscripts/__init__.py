"""Each gene's contigs laid out as one sequence, and the reads on it, for the test of usage.

A superTranscript (Davidson, Hawkins and Oshlack, 2017) holds each stretch of a gene once, in the
order in which its transcripts have them. It stands in for the genome.
"""
