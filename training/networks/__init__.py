"""The networks' architectures, their training and their export."""
