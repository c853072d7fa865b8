"""Each kind of target: its loss, link, folds, scores, baseline and wording."""
