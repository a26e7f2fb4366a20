"""What fills the cascade's constructor seam: scanning, ridge scores, any transformer."""
