"""The behaviour probe: it sees a swap between two models that share a vocabulary, from what they write."""
