"""What the algorithms share: parameters, layers as plain values, and outputs."""
