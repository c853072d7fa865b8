"""From a file to a table, with the labels of its samples; and which column is the target."""
