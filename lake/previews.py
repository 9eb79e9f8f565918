"""Where the lake keeps a sheet's preview. One that is missing only makes pictures slower."""


def preview_path(scan_hash: str) -> str:
    return f"previews/{scan_hash}.zip"
