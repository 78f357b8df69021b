"""A notebook run over a grid: from a file, to checked jobs, to stored runs, to tables."""
