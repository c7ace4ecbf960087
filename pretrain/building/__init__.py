"""Making a model to ship: its data, adapters, distillation and calibration.

It may import `electra` and `training`.
"""
