"""The symbolic witness: formulas, claims, series and expansions. It never iterates an orbit."""
