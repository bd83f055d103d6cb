from modeltranslation.translator import TranslationOptions, register

from tests.market.models import Listing


@register(Listing)
class ListingTranslation(TranslationOptions):
    fields = ["title"]
