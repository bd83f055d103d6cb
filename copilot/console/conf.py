from mcp_tools.setting import Setting

# For MaintenanceMiddleware: beginnings of paths that stay open, besides sign-in and the admin.
MAINTENANCE_OPEN_PATHS = Setting(
    "COPILOT_MAINTENANCE_OPEN_PATHS", ["/health", "/api/health", "/api/auth/"]
)
