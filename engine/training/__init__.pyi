from .saved_networks import saved_sizes as saved_sizes
