"""The op classes in words, in the order of their legend."""

CLASSES = {
    "matmul": "Matrix product",
    "conv": "Convolution",
    "attention": "Attention",
    "norm": "Normalisation, softmax",
    "elementwise": "Elementwise",
    "reduce": "Reduction, pooling",
    "movement": "Data movement",
    "convert": "Type conversion",
    "copy": "Host/device copy",
    "fill": "Memory fill",
    "communication": "Communication",
    "cache": "KV cache, rotary",
    "routing": "Expert routing",
    "compiled": "Compiled subgraph",
    "control": "Control flow",
    "function": "Function call",
    "other": "Other",
}
