"""R's conventions, once for both engines: formulas, model frames, level order, random numbers, formats."""
