"""Logic Tensor Networks (Badreddine et al., 2022): first-order formulas grounded in torch modules."""
