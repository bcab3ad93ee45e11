#version 450
#include "tensors.glsl"

// wte holds `rows` rows of the table from `firstToken`; other dispatches serve the other tokens.
PARAMETERS(uint cols; uint firstToken; uint rows;)
TENSOR(0, readonly, uint, tokens)
INPUT(1, wte)
INPUT(2, wpe)
OUTPUT(3, y)

void main() {
  const uint i = invocationIndex();
  if (i >= items) return;
  const uint row = AT(tokens, i / cols) - firstToken;
  if (row < rows) STORE(y, i, LOAD(wte, row * cols + i % cols) + LOAD(wpe, i));
}
