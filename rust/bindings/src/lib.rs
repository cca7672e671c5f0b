//! `hitmiss._native`.
