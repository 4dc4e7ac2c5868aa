"""The conditional model q(y | Fx), and how it is fitted together with F."""
