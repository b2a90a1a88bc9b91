"""The NTK as an integral operator on the circle and the sphere: its spectrum, and how fast each frequency is learnt."""
