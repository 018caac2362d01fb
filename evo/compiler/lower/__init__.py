"""Stage 3: from one specialisation of a function to LLVM's text, finding its types on the way.

Each module adds one layer to the class of the one before: values, flow, numbers, objects, calls, operators,
expressions, statements, and at last the primitives.
"""
