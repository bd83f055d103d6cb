import mcp_tools


class MemberAdapter(mcp_tools.Adapter):
    """Members have no permissions, so the host's code gives them the features."""

    def has_feature(self, caller, feature):
        return True
