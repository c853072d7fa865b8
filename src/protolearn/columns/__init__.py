"""What each of the user's columns is, and the matrix that the columns make."""
