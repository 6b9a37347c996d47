from .launch import record as record
