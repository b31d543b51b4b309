"""Events in any signal: context windows, scoring, peak picking, training, evaluation. Internal."""
