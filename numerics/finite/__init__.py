"""Random networks of finite width. They know nothing of the dual T, so they are a witness of the kernel recursions."""
