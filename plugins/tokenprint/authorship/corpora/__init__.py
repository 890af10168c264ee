"""Tools for the texts of `authorship.corpus`: file formats, sentence segmentation, and splits by topic."""
