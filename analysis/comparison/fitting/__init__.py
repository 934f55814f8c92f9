"""One fitter for participants and published means, designs and simulations."""
