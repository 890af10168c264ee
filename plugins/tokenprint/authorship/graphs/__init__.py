"""The paper's method: build a graph of the relations between a text's sentences, then classify the graph."""
