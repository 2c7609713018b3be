"""From a `Message` to a sparse vector, by one path for training and scoring; matrix files."""
