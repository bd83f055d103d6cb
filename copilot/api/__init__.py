"""The HTTP views of what lives in the layers below, which know nothing of requests."""
