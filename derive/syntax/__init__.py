"""Text to trees and back. No SymPy."""
