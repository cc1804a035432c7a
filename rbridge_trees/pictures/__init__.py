"""Pictures of trees and of their diagnostics, written once against the tree view."""
