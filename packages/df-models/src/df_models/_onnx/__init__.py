"""Export to ONNX: a fitted model's saved state, rewritten in standard operators."""
