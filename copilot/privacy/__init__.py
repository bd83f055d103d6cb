"""Export or erase everything that these apps hold on a user or a tenant."""
