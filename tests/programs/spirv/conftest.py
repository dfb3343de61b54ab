from support.spirv import family, family_with  # noqa: F401
