"""Tools made from what a host has already: its admin and its DRF viewsets."""
