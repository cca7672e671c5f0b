"""Reads segmentation masks from files, as rows of the labels task."""
