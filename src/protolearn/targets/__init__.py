"""Each kind of target: how it is read, what a model of it is asked, its loss and its scores."""
