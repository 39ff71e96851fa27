"""The HCL language: values, types, syntax, expressions and functions. It knows nothing of blocks' meaning."""
